title: "Fig. 10: medoid shift of strings"
layout: none
figures: [fig10]
