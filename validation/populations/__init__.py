"""Populations of studies from which cohorts are drawn, and whose true effects are known."""
