"""From a path to a validated Config."""

import os.path
from collections.abc import Mapping
from pathlib import Path

from provision.config import consistency
from provision.config.env_conf import read_env_conf
from provision.config.host_vars import read_host_vars
from provision.config.mistakes import Mistakes
from provision.config.model import Config
from provision.config.settings import Converter


def load(path: Path, environ: Mapping[str, str]) -> Config:
    """Reads env.conf and the host_vars beside it. Raises UsageError with every mistake in them."""
    path = Path(os.path.abspath(path))
    mistakes = Mistakes()
    converter = Converter(path.parent, environ.get("HOME"), mistakes)
    layer = read_env_conf(path, environ, converter)
    host_vars = read_host_vars(converter)
    warnings, left_open = tuple(mistakes.warnings), tuple(layer.left_open)
    config = Config(path=path, host_vars=host_vars, warnings=warnings, open_proxy_keys=left_open, **layer.values)
    config = config.overlaid(layer).model_copy(update={"named_paths": tuple(converter.named_paths)})
    consistency.check(config, mistakes)
    mistakes.raise_if_any()
    return config
