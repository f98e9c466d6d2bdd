"""From stored results to tables, figures and a page."""
