"""Image features: a frozen backbone, and the cache in front of it."""
