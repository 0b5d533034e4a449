tests:
  - name: what costs nothing is left out
    input: {file: samples/charge.hl7}
    expect:
      billing:
        fields:
          FT1[*]-7.1: [BMP]
          FT1-1: 1
          FT1-11: 78.90

  - name: a message with nothing to bill is dropped, and a charge without an amount fails
    input: |
      MSH|^~\&|LAB|GENERAL|||20270102||DFT^P03|DFT0002|P|2.5.1
      FT1|1|||20270102||CG|DRAW|||1|0
      MSH|^~\&|LAB|GENERAL|||20270102||DFT^P03|DFT0003|P|2.5.1
      FT1|1|||20270102||CG|BMP|||1
    expect:
      billing:
        - {status: filtered, cause: billable}
        - {status: failed, cause: FT1-11.1}
