"""ShapeNet's folder names: the WordNet synset of each category in ShapeNetPart and PCN."""

SYNSETS = {
    "airplane": "02691156",
    "bag": "02773838",
    "cabinet": "02933112",
    "cap": "02954340",
    "car": "02958343",
    "chair": "03001627",
    "earphone": "03261776",
    "guitar": "03467517",
    "knife": "03624134",
    "lamp": "03636649",
    "laptop": "03642806",
    "motorbike": "03790512",
    "mug": "03797390",
    "pistol": "03948459",
    "rocket": "04099429",
    "skateboard": "04225987",
    "sofa": "04256520",
    "table": "04379243",
    "watercraft": "04530566",
}
