"""Shows journal entries: who may read them, and the words for their codes and facts."""
