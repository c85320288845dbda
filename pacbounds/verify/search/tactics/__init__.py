"""Tactics: generators that propose plans for a goal, each with its cost."""
