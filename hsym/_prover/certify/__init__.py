"""The search for certificates of rational claims."""
