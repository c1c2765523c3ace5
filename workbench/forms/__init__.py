"""Form fields and widgets that know nothing of actions or authority."""
