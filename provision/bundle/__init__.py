"""Makes bundles, and fills a registry from one. `plugin_utils/artifacts/bundles.py` reads them, also for roles."""
