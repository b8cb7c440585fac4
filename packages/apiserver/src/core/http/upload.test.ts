import { expect, test } from 'vitest';
import { UploadRooms } from './upload.ts';

test("a user's bodies wait for that user's room, and for nobody else's", async () => {
  const rooms = new UploadRooms();
  const granted: string[] = [];
  const reserve = (user: string, name: string) => {
    const reservation = rooms.reserve(user, 5 * 2 ** 20);
    void reservation.granted.then(() => granted.push(name));
    return reservation;
  };
  const [first, second, third] = ['first', 'second', 'third'].map((name) => reserve('a', name));
  await reserve('b', 'other').granted;
  expect(granted).toEqual(['first', 'other']);

  second.release();
  first.release();
  await third.granted;
  expect(granted).toEqual(['first', 'other', 'third']);
});
