title: "Fig. 12: S1 with added outliers"
layout: none
figures: [fig12]
