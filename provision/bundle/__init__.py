"""Makes bundles, and fills a registry from one. `plugin_utils/bundles.py` reads them, for the roles too."""
