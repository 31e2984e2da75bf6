for (const text of [
  '2021-07-04 12:30 AM UTC',
  '2021-07-04t12:30:00.123456789012z',
  '2021-07-04T12:30+01',
  '2021-07-04T24:00Z',
  '2021-13-04',
  '-000000-01-01T00:00Z',
  'Sunday, July 4, 2021 1:05\u202fpm EDT',
  'July 4th, 2021 UTC',
  '4 July UTC',
  '04-Jul-21 13:05 GMT+5:30 (India (Mumbai))',
  '7/4/2021, 13:05 PM UTC',
  '31/7/2021 UTC',
  '2021.07.04 1:2:3.4 -0700',
  '1625400000',
  'soon',
  '',
])
  show(Date.parse(text), new Date(text).getTime());
