"""The pages and actions for changing a recipient, and what each change does to notices."""
