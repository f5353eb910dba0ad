# Input for pdsim, not meant to be run. The flags of sgl-project/sglang issue 23574.
# sglang: 0.5.10.post1
# gpu: h100

# The workers register through the router's REST API, so it lists none.
python -m sglang_router.launch_router --pd-disaggregation \
  --prefill-policy cache_aware \
  --host 0.0.0.0 --port 8000

python -m sglang.launch_server \
  --model-path Qwen/Qwen3.6-27B \
  --disaggregation-mode decode \
  --disaggregation-transfer-backend nixl \
  --host 0.0.0.0 --port 8000 --log-level debug

python -m sglang.launch_server \
  --model-path Qwen/Qwen3.6-27B \
  --disaggregation-mode prefill \
  --disaggregation-transfer-backend nixl \
  --disaggregation-bootstrap-port 8998 \
  --host 0.0.0.0 --port 8000 --log-level debug
