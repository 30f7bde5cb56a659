"""`tom-tasks infill`: a model retells generated stories as prose, and checks keep their labels true."""
