"""The ExploreToM generator (Sclar et al., ICLR 2025): fresh stories, and a search for hard ones."""
