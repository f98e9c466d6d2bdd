# The ADBench sets on which AutoShift's design was chosen.
members: [adbench_campaign, adbench_cardio, adbench_cardiotocography, adbench_cover, adbench_fault, adbench_hepatitis,
  adbench_ionosphere, adbench_mammography, adbench_mnist, adbench_pageblocks, adbench_pendigits, adbench_pima,
  adbench_satellite, adbench_shuttle, adbench_smtp, adbench_spambase, adbench_stamps, adbench_vertebral,
  adbench_vowels, adbench_wbc, adbench_wilt, adbench_wpbc]
