"""Pictures, pages and exports: draws what it is given."""
