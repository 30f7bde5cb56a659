"""From questions and replies to judgements and scores. This room knows no benchmark by name."""
