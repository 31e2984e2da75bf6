for (const text of ['\uac00\u11a7', '\u1100\u1161\u11a7\u11a8', '\u11a7\u0301\u0323', '\uac00\u11a8', ''])
  show(...['NFC', 'NFD', 'NFKC', 'NFKD'].map((form) => escape(text.normalize(form))));
