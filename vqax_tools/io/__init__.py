"""Files, archives, downloads, tables, images and masks. Nothing here knows about releases."""
