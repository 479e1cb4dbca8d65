"""One module or folder per actor. Actors share no objects and never import each other."""
