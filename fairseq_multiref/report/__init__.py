"""Tables and plots of a recipe's runs. Nothing here imports torch."""
