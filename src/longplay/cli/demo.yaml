# The plan of `longplay demo`. Short, because the model runs on the CPU.
models:
  - local/HuggingFaceTB/SmolLM2-135M-Instruct
  - baseline/random
  - baseline/expert
tasks: [env/goto_win, env/make_win]
episodes: 2
max_steps: 15
history: 2
screenshots: true
