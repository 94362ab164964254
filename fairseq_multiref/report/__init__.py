"""Tables and plots of a recipe's runs."""
