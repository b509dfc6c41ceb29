BIN := .venv/bin
PYTEST := $(BIN)/pytest
# Without bytecode, each worker and each program that a test starts would compile all of the code again.
QUICK_TESTS := PYTHONDONTWRITEBYTECODE= $(PYTEST) -q --numprocesses 2 --dist worksteal tests/unit tests/command
HOST_PACKAGES := apt-utils bc bison build-essential ca-certificates createrepo-c debian-archive-keyring dnf dnsmasq-base \
	e2fsprogs ethtool flex gnupg iproute2 kmod libelf-dev libssl-dev mmdebstrap openssh-client openssl python3-venv \
	rpm skopeo systemd xz-utils

.PHONY: setup packages lint check demo test api test-long bench record generate sanity dist lock catalogue
.NOTPARALLEL:

setup: packages .venv/.installed
	@$(BIN)/python -m lab build

packages:
	@test "$$(dpkg-query -W -f '$${Status}\n' $(HOST_PACKAGES) 2>&1 | sort -u)" = "install ok installed" || \
		{ apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(HOST_PACKAGES); }

.venv/.installed: requirements-dev.txt pyproject.toml
	python3 -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -c 'import pathlib, provision.transport.runner as r; r.link_collection(pathlib.Path(".ansible/collections"))'
	PATH="$(CURDIR)/$(BIN):$$PATH" ANSIBLE_COLLECTIONS_PATH=.ansible/collections $(BIN)/python -m tests.lint

check: .venv/.installed
	$(MAKE) lint & linters=$$!; $(QUICK_TESTS); tests=$$?; wait $$linters && exit $$tests

sanity: .venv/.installed
	tests/sanity/run.sh

demo: setup
	lab/demo.sh

test: setup check
	$(MAKE) api & api=$$!; $(MAKE) sanity; sanity=$$?; wait $$api && exit $$sanity
	$(PYTEST) -v -m 'not long' tests/cluster/test_access.py tests/cluster/test_fleet.py tests/roles

# These mostly wait, so each release has a process of its own.
api: .venv/.installed
	$(PYTEST) -q tests/api -k 1.23 & old=$$!; $(PYTEST) -q tests/api -k 'not 1.23'; new=$$?; wait $$old && exit $$new

test-long: setup
	$(PYTEST) -v tests/programs
	$(PYTEST) -v tests/cluster/test_accelerators.py
	$(PYTEST) -v tests/cluster/test_operations.py tests/cluster/test_big_servers.py
	$(PYTEST) -v tests/cluster/test_rdma.py tests/cluster/test_load.py tests/cluster/test_monitoring.py
	$(PYTEST) -v tests/cluster/test_isolation.py
	$(PYTEST) -v tests/cluster/test_isolation.py --k8s 1.23
	$(PYTEST) -v tests/cluster/test_ascend.py tests/cluster/test_gpus.py tests/cluster/test_timer.py
	$(PYTEST) -v tests/cluster/test_host_faults.py tests/cluster/test_inheritance.py tests/cluster/test_runtimes.py
	$(PYTEST) -v tests/cluster/test_fleet.py
	$(PYTEST) -v tests/cluster/test_fleet.py --k8s 1.23
	$(PYTEST) -v tests/cluster/test_full_disk.py tests/cluster/test_time.py tests/cluster/test_metrics_server.py
	$(PYTEST) -v tests/cluster/test_pod_network.py
	$(PYTEST) -v tests/cluster/test_local.py
	$(PYTEST) -v tests/versions tests/cluster/test_networks.py tests/cluster/test_offline.py tests/cluster/test_doctor.py
	$(PYTEST) -v tests/cluster/test_safety.py tests/cluster/test_adopt.py tests/cluster/test_interruptions.py
	$(PYTEST) -v tests/cluster/test_life.py tests/cluster/test_masters.py tests/cluster/test_upgrade.py
	$(PYTEST) -v tests/cluster/test_life.py --k8s 1.23
	$(PYTEST) -v tests/cluster/test_released.py
	$(PYTEST) -v tests/cluster/test_install.py tests/cluster/test_awx.py
	$(PYTEST) -v tests/cluster/test_many_hosts.py

bench: setup
	@$(BIN)/python -m bench

record: setup
	$(BIN)/python -m lab.record

dist: .venv/.installed
	$(BIN)/python -m hatchling build --directory dist
	$(BIN)/ansible-galaxy collection build --force --output-path dist

# Rewrites the files that follow from the code: the playbooks' role lists, the roles' READMEs and three pages of docs.
generate: .venv/.installed
	$(BIN)/python -m provision.output.playbooks
	$(BIN)/python -m provision.output.role_reference
	$(BIN)/python -m provision.commands.config_docs > docs/env-conf.md
	$(BIN)/python -m provision.output.explain > docs/findings.md

# Needs the internet. Review what it prints, and the diff.
catalogue: .venv/.installed
	@$(BIN)/python -m provision.catalogue.refresh

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate \
		--output-file requirements-dev.txt
