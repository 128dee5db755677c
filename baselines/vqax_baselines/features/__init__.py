"""From rows to image features: their photos, a frozen backbone, and the cache in front of it."""
