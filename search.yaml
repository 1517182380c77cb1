# The working example: routes support messages with a small model that runs on a CPU, without a key.
models:
  task: {provider: local, model: HuggingFaceTB/SmolLM2-360M-Instruct, max_tokens: 6}
  # A model this small gains from examples, not from rewording, so it has no proposer. With a hosted
  # model, add a strong one and the search rewrites the instructions too:
  # proposer: {provider: openai, model: gpt-6.2-sol}

targets:
  triage:
    prompt: prompts/triage
    evalset: evalsets/triage.jsonl
    evals: [{type: equals}]
    max_examples: 12
    constraints: {max_tokens: 600}

search:
  seeds: [7, 13, 29]
  concurrency: 32
  budget: {calls: 1600, minutes: 60}

holdout: {scorings_per_quarter: 6}
pull_request: {base: main, label: prompt-candidate}
