"""The inventory shows which processes are running, and what work is pending."""
