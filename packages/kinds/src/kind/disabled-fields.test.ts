import { expect, test } from 'vitest';
import { disabled } from './disabled-fields.ts';

test('a disabled field is dropped, unless the stored object uses it', () => {
  const afterDropping = (old?: object) => {
    const object = { items: [{ alpha: 1, stable: 1 }] };
    disabled('items.alpha')(object, old);
    return object.items[0];
  };
  expect(afterDropping({ items: [{ stable: 1 }] })).toEqual({ stable: 1 });
  expect(afterDropping({ items: [{ alpha: 2 }] })).toEqual({ alpha: 1, stable: 1 });
});
