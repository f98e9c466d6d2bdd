title: "Fig. 3: MOD's scores on A1 with 16% outliers"
layout: none
figures: [fig3]
