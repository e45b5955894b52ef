"""The experiments of the LA-MAS and DAMAS papers, and their claims beside what we measure."""
