// This table gives the last driver branch that supports each retired GPU generation: {lowest arch
// that later branches still support, branch}.
// Source: NVIDIA's legacy driver lists, as quoted in NixOS/nixpkgs#142565 and
// NixOS/nixos-hardware#1880.
// clang-format off
{30, 390},  // Fermi
{50, 470},  // Kepler
{75, 580},  // Maxwell, Pascal, Volta
