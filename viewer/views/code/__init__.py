"""The code beside the picture: the algorithm that is being stepped through, stopped where the picture is."""
