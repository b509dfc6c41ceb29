"""Disposable virtual servers for the demo and the tests. The product never imports this package."""
