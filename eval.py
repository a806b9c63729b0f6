"""BALROG's command: `python eval.py agent.type=naive client.model_id=gpt-4o`."""

from longplay.cli.evaluate import main

if __name__ == "__main__":
    main()
