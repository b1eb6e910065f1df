"""The summary and Excel exports: tidy tables, their figures and a methods paragraph."""
