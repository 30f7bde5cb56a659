"""Reply -> reading -> judgement -> score, one module a benchmark."""
