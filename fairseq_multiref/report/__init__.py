"""Tables, plots and HTML pages: the report of a recipe's runs, and the comparison of systems. No torch is imported."""
