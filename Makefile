PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
MINILM := sentence-transformers/all-MiniLM-L6-v2

# pip skips compiling thousands of modules that are never imported; Python caches the rest on first use.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

DEMO := TOM_TASKS_DATA=sample $(BIN)/lm_eval --model hf-prefix --device cpu --batch_size 16 \
	--metadata '{"tom_embedder": "$(MINILM)", "tom_stories": 4}' --log_samples --output_path runs/demo

demo: $(READY)
	$(DEMO) --tasks tinytom,exploretom_hard_mc --model_args pretrained=HuggingFaceTB/SmolLM2-135M,dtype=float32
	$(DEMO) --tasks fantom_short --model_args pretrained=HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32 \
		--apply_chat_template --gen_kwargs max_gen_toks=48
	$(BIN)/tom-tasks report runs/demo --summary

# One thread each: two test processes that both take every core run several times slower.
test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 $(ARGS)

EXPORTED := --config tests/export/upstream_ruff.toml \
	$(wildcard $(patsubst %,tom_tasks/yaml/*/%.py,utils task metrics authors beliefs)) \
	$(patsubst %,tom_tasks/metrics/%.py,documents likelihood metric reasoning unfinished verdicts) \
	tom_tasks/metrics/readers tom_tasks/metrics/stock

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ruff check $(EXPORTED)
	$(BIN)/ruff format --check $(EXPORTED)
	$(BIN)/mypy

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile torch==2.13.0
	$(BIN)/pip install --quiet --no-compile --editable '.[hf,report,test,lint]'
	touch $@
