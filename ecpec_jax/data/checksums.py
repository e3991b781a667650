"""The SHA-256 of every corpus file, by its path in the data folder."""

CHECKSUMS = {
    "convecpe/ConvECPE_fold_0_test.json": "c4dad36e6d38927c7c8a75bd720e3c5da0556eef07a9467eb495a92b7d768d09",
    "convecpe/ConvECPE_fold_0_train.json": "7ba9de5ff676e86774ea374f85e96d66246e46b534af0015cc9e47fec027f04c",
    "convecpe/ConvECPE_fold_0_valid.json": "a1d41d55e478d854f12b9230f2e609f466901e4954738ec4bdf8abfc5580879f",
    "ecf/dev.txt": "59a4e7a8b765438cc2006e594b901abf9c26dc76c758a9ba7aa9ab14e0130c7e",
    "ecf/test.txt": "4ae44852e3136f8b973ea818c4fc0ef162d855421124c611e56dd2c9280b2677",
    "ecf/train.txt": "67b69faf38d67fb1a794aa44b564b371bdfcc338e7bead845668dbacab0cc1e1",
    "ecpe_zh/all_data_pair.txt": "eb3138a67a59beb0076e839736d7b70df77b9f0ff3a4183cfb3d8ed83582a756",
    "ecpe_zh/fold10_test.txt": "60ce361aa5826e3cd60c43c3a21606ec7b8183e20e1a43f8ffb9f832d7c9d145",
    "ecpe_zh/fold1_test.txt": "b97fe54786d2ebd853db516bbb868dea170dbd4bf058908e9a9dcd508e978a04",
    "ecpe_zh/fold2_test.txt": "77d362113cf06222eb7856f4f835b072a8f7179bb0bec1e7b693007444e0f6b5",
    "ecpe_zh/fold3_test.txt": "8b14495c2bc5becfcd853f71921995069df9566205da43e564f3e3e14ab0d972",
    "ecpe_zh/fold4_test.txt": "638af71a260f1590dd3be9b91adc2b40481b3cce76c701500f406522ef4e3caf",
    "ecpe_zh/fold5_test.txt": "59f0c175e165fd64e4a80005808ea2bb45e1fdc7ec5aacfe1f339e5460740252",
    "ecpe_zh/fold6_test.txt": "859a4c910f543b19411261c17787141fb5995e79578fde9e0a66829f779d079b",
    "ecpe_zh/fold7_test.txt": "938612bae3e9861b73041134f2b96657638d601b18de9f37d85d45fe165792d6",
    "ecpe_zh/fold8_test.txt": "9d2b9131f094c76fec7e7a9820967175bdd48242031e34d5b6862c8a26944336",
    "ecpe_zh/fold9_test.txt": "9dc3b756b748b06934ae7a6826a172cf1eb7ac78018765899c4010b2709e22e7",
    "reccon/dailydialog_test.json": "0356f0bd2eb8097ff983ff23d9cab5dced525406f3e633d4b24f925f4507c800",
    "reccon/dailydialog_train.json": "b05bdc8363a57ecb6f8e7ab5f9e0eba227f0fe24cb9eb70d9e78f96e4a45457a",
    "reccon/dailydialog_valid.json": "e2fdbec102c2463ee86ccc2088d50fdcfe2eba5c6129bf6071476908bf453b1e",
}
