const show = () => console.log(RegExp.$1, RegExp.$3, RegExp.lastParen, RegExp['$&']);

/(a)(b)/.test('<ab>');
show();
console.log(RegExp.leftContext, RegExp.rightContext, RegExp.input);
/(never)/.test('ab');
show();
'yyyy-MM'.match(/(M+)/).fill('changed');
show();
'a1b2'.replace(/(\d)/g, '');
show();
