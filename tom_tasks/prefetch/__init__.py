"""`tom-tasks data`: the files and the embedder, for machines that will run offline."""
