"""Results as users see them: frames, sentences and files."""
