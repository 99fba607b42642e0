"""Studies that check the package against known truths. The package imports none of them."""
