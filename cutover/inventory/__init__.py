"""Who is writing, what is pending, and what a pause may finish by name."""
