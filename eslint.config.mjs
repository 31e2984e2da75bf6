import js from '@eslint/js';
import globals from 'globals';

export default [
  // Fixtures are inputs to tests, and some are wrong on purpose.
  { ignores: ['build*/', '.deps/', '**/fixtures/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, Bun: 'readonly' } },
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-empty': ['error', { allowEmptyCatch: true }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
    },
  },
  {
    files: ['tests/js/mends/*.js', 'tests/js/scripts/growth/*.js'],
    languageOptions: { globals: { show: false, outcome: false, isLinear: false, gc: false } },
  },
];
