"""What the evaluators of all languages share: values, truth, joins, outcomes and budgets."""
