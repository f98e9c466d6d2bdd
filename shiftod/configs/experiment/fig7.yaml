title: "Fig. 7: the extended reference set"
layout: none
figures: [fig7]
