PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin
LOWEST := .venv-lowest/bin
# The benchmarks' tables: see docs/benchmarks.md.
DATA ?= ../shared/data

.PHONY: demo app test test-32 test-64 test-lowest lint wheel bench

demo: .venv/ready
	mkdir -p build/demo
	$(BIN)/ravine fit examples/penguins.csv --target body_mass_g \
		-o build/demo/mass.ravine --report build/demo/mass.html
	$(BIN)/ravine predict build/demo/mass.ravine examples/penguins.csv \
		--interval 0.9 -o build/demo/predicted.csv
	head -n 4 build/demo/predicted.csv

app: .venv/ready
	$(BIN)/ravine app

test: .venv/ready-dev
	$(BIN)/pytest -q -n auto

# The kernels with vectors of 32 and of 64 bytes, on any CPU with AVX2. For 64, ravine sees
# +avx512f, but LLVM obeys the later -avx512f and splits each vector over two registers.
test-32 test-64: export NUMBA_CPU_NAME = haswell
test-32: export NUMBA_CPU_FEATURES = +avx2,+fma
test-64: export NUMBA_CPU_FEATURES = +avx2,+fma,+avx512f,-avx512f
test-32 test-64: test-%: .venv/ready-dev
	$(BIN)/python -c "from ravine.kernels.compiler import VECTOR_BYTES as n; assert n == $*, n"
	$(BIN)/pytest -q --ignore tests/kernels/test_compiling.py tests/kernels \
		tests/maps/test_kernels.py tests/maps/test_links.py tests/dynamics/test_free_run_error.py

# The whole suite again, on exactly the version after each >= in pyproject.toml.
test-lowest: .venv-lowest/ready
	$(LOWEST)/pytest -q -n auto

lint: .venv/ready-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The built wheel must work by itself, away from the checkout.
wheel: .venv/ready-dev
	rm -rf build/wheel
	$(BIN)/python -m build --wheel --outdir build/wheel
	$(BIN)/python -m venv --without-pip build/wheel/venv
	$(BIN)/pip --python build/wheel/venv/bin/python install -q --no-compile build/wheel/*.whl
	cd build/wheel && venv/bin/ravine fit ../../examples/xor.csv --target xor --report xor.html
	cd build/wheel && venv/bin/ravine predict model.ravine ../../examples/xor.csv
	cd build/wheel && venv/bin/ravine export model.ravine -o xor.c
	cd build/wheel && venv/bin/python -c "from ravine.app import pages, service, workers; \
		assert (workers.EXAMPLES / 'penguins.csv').is_file()"

# Each benchmark's tables go to build/bench/NAME.md, and as CSV files to build/bench/NAME/. One that
# is there is not run again. Those that count CPU time run two at a time. Those that need an idle
# machine follow, one by one.
PAIRED := faults accuracy features small dependence dynamics questions directions
ALONE := speed waiting threads maps reading scale serving

bench: .venv/ready-dev .venv-peers/ready
	mkdir -p build/bench
	$(MAKE) -k -j 2 $(PAIRED:%=build/bench/%.md)
	$(MAKE) -k -j 1 $(ALONE:%=build/bench/%.md)

build/bench/%.md:
	rm -rf build/bench/$*
	BENCHMARK_CSV=build/bench/$* \
		$(BIN)/python -m benchmarks.$* --data $(DATA) --peers $(PEERS)/python >$@.part
	mv $@.part $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[onnx,xlsx]"
	touch $@

.venv/ready-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/ready

.venv-lowest/ready: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	sed -En 's/.*"([a-z0-9-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' $< > .venv-lowest/floors.txt
	$(LOWEST)/pip install -q -c .venv-lowest/floors.txt -e ".[test]"
	touch $@

# A peer that cannot be installed is reported as absent. Chromium times the reports.
.venv-peers/ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	-grep -v '^#' $< | xargs -n 1 $(PEERS)/pip install -q
	$(PEERS)/pip install -q -e .
	-$(PYTHON) -m venv .venv-peers/jax-sysid && .venv-peers/jax-sysid/bin/pip install -q jax-sysid
	-apt-get install -y --no-install-recommends chromium libfann-dev r-cran-nnet
	touch $@
