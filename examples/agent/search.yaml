models:
  proposer: {provider: openai, model: gpt-6.2-sol}

targets:
  support:
    prompts: {planner: "agent.py:PLANNER", writer: "agent.py:WRITER"}
    template: format
    evalset: messages.csv
    application:
      function: agent.py:answer
      timeout: 30
      price: {input: 0.4, output: 1.6}
      max_usd_per_call: 0.001
    evals:
      - {type: python, name: step, value: "checks.py:right_step"}
      - {type: python, name: reference, value: "checks.py:gives_reference"}
    constraints: {max_tokens: 400}

search:
  repeats: 1
  budget: {usd: 1}
